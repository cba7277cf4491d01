// Four clerks price baskets side by side, and book each order under one mutex.
package main

import (
	"sync"
	"syscall"
)

var till sync.Mutex
var total uint64

//go:noinline
func priceBasket(seed uint64, items int) uint64 {
	for i := 0; i < items; i++ {
		seed = seed*6364136223846793005 + seed>>31 // the pricing line
	}
	return seed
}

//go:noinline
func bookOrder(price uint64) {
	till.Lock()
	total = priceBasket(price, 600000)
	syscall.Nanosleep(&syscall.Timespec{Nsec: 100000}, nil)
	till.Unlock()
}

func main() {
	var clerks sync.WaitGroup
	for clerk := 0; clerk < 4; clerk++ {
		clerks.Add(1)
		go func() {
			defer clerks.Done()
			for order := uint64(0); order < 100; order++ {
				bookOrder(priceBasket(order, 60000))
			}
		}()
	}
	clerks.Wait()
}

// depot MODE [fixed]: the cases of tests/diagnosis/cases.py in Go.
package main

import (
	"net"
	"os"
	"sync"
)

var fixed = len(os.Args) > 2

//go:noinline
func mix(microseconds int) (seed uint64) {
	for i := 0; i < microseconds*500; i++ {
		seed = (seed^seed>>27)*0x2545F4914F6CDD1D + uint64(i)
	}
	return
}

func onGoroutines(count int, job func(int)) {
	var all sync.WaitGroup
	for i := 0; i < count; i++ {
		all.Add(1)
		go func(worker int) {
			defer all.Done()
			job(worker)
		}(i)
	}
	all.Wait()
}

type Stock struct{ sync.Mutex }

//go:noinline
func (stock *Stock) Recount() {
	stock.Lock()
	mix(1000)
	stock.Unlock()
}

//go:noinline
func pack() { mix(1200) }

//go:noinline
func loadCatalog(share int) { mix(1000000 / share) }

func main() {
	switch os.Args[1] {
	case "mutex":
		stocks := make([]Stock, 6)
		onGoroutines(6, func(worker int) {
			if !fixed {
				worker = 0
			}
			for i := 0; i < 250; i++ {
				mix(120)
				stocks[worker].Recount()
			}
		})
	case "channel":
		parcels, packers := make(chan int, 4), 1
		if fixed {
			packers = 2
		}
		onGoroutines(1+packers, func(worker int) {
			if worker > 0 {
				for range parcels {
					pack()
				}
				return
			}
			for i := 0; i < 1200; i++ {
				mix(200)
				parcels <- i
			}
			close(parcels)
		})
	case "serial":
		if fixed {
			onGoroutines(2, func(int) { loadCatalog(2) })
		} else {
			loadCatalog(1)
		}
		onGoroutines(2, func(int) { mix(600000) })
	default:
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		listener.Accept()
	}
}

// Goroutines whose stacks grow and move during a call, and a panic that passes through one.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
)

//go:noinline
func descend(depth int) int {
	var ballast [128]int
	ballast[depth%128] = depth
	if depth == 1 {
		runtime.GC()
		return 1
	}
	return descend(depth-1) + ballast[depth%128]
}

//go:noinline
func refuse(order int) {
	if order < 4 {
		panic("refused")
	}
}

//go:noinline
func attempt(order int) {
	defer func() { _ = recover() }()
	refuse(order)
}

func main() {
	var group sync.WaitGroup
	var sums [4]int
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			sums[i] = descend(100)
		}(i)
	}
	group.Wait()
	for order := 0; order < 5; order++ {
		attempt(order)
	}
	fmt.Println(sums)
	os.Exit(3)
}

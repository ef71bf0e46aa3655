//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
	"time"
)

// With this tag, each start leaves a CPU profile of its first seconds in the folder HOOKONCE_PROFILES. See "make pgo".
var _ = time.AfterFunc(300*time.Millisecond, func() {
	file, err := os.CreateTemp(os.Getenv("HOOKONCE_PROFILES"), "*.prof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	time.AfterFunc(2500*time.Millisecond, pprof.StopCPUProfile)
})

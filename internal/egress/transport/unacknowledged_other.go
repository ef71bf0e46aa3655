//go:build !linux

package transport

// unacknowledged is zero where the system does not tell, so that a close that crosses a request counts as a lost answer.
func (*countingSocket) unacknowledged() int { return 0 }

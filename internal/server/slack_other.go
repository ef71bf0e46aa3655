//go:build !linux

package server

// RelaxTimers does nothing: only Linux has the setting.
func RelaxTimers() {}

package js

import "github.com/hookonce/hookonce/runtime"

// TakesShortcuts reports whether a function has views, shortcuts and an interpreter that may be used again.
func TakesShortcuts(compiled runtime.Function) bool {
	f, _ := compiled.(*function)
	return f.reusable && !f.outline.shapesObjects
}

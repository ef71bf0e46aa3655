package system

import "github.com/hookonce/hookonce/kv"

// The index of words. All of it follows from the events, and is made again if it is left out as a whole.
const (
	SearchState  = kv.SystemPrefix + "search"        // the horizon, and who builds the index
	SearchFlags  = kv.SystemPrefix + "search-flags"  // events below the horizon whose text is new, by ID
	SearchBlocks = kv.SystemPrefix + "search-blocks" // a header for each range of events, by the ID that ends it
	SearchPages  = kv.SystemPrefix + "search-pages"  // the blocks' words and events
)

// IsSearch reports whether the store is part of the index of words.
func IsSearch(store string) bool {
	return store == SearchState || store == SearchFlags || store == SearchBlocks || store == SearchPages
}

package cli

import (
	"net/url"
	"strconv"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
)

const maxPage = 1000

// pages is one or more pages of a list.
type pages[T any] struct {
	api.List[T]
	Progress    *api.Progress `json:"progress,omitempty"`
	InsideWords bool          `json:"inside_words,omitempty"`
}

// collectPages follows cursors until it has limit items, or all if that is zero. With an error it returns what it has.
func collectPages[T any](r *remote, u *url.URL, limit int) (pages[T], error) {
	return collectPagesUntil(r, u, limit, func(*pages[T]) bool { return false })
}

// collectPagesUntil also ends when enough, which is asked between pages, says so.
func collectPagesUntil[T any](r *remote, u *url.URL, limit int, enough func(*pages[T]) bool) (found pages[T], err error) {
	defer r.endProgress()
	found.Items = []T{}
	for {
		size := maxPage
		if limit > 0 {
			size = min(size, limit-len(found.Items))
		}
		page, err := fetch[pages[T]](r, client.With(u, "limit", strconv.Itoa(size), "cursor", found.Next))
		if err != nil {
			return found, err
		}
		found.Items, found.Next, found.InsideWords = append(found.Items, page.Items...), page.Next, page.InsideWords
		if found.Next == "" || limit > 0 && len(found.Items) >= limit || enough(&found) {
			return found, nil
		}
		if page.Progress != nil {
			r.progress("searched", *page.Progress)
		} else {
			r.progress("listed", api.Progress{Done: int64(len(found.Items))})
		}
	}
}

func (p *pages[T]) remarkOnEnd(out *printer, noun string) {
	if len(p.Items) == 0 {
		out.remark("No %s matches.", noun)
	} else if p.Next != "" {
		out.remark("There may be more: raise --limit.")
	}
}

//go:build unix

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/e2e/testenv"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

var (
	growthLength = flag.Duration("growth", 0, "run TestTablesLevelOff for this long")
	growthRate   = flag.Int("growth-rate", 9, "requests a second in TestTablesLevelOff")
)

// relation is the size of a table or index, and a table's rows that vacuum has yet to clear.
type relation struct{ KiB, Dead int64 }

func measureRelations(t *testing.T, database postgrestest.Database) (relations map[string]relation) {
	var encoded []byte
	database.Exec(`SELECT json_object_agg(relname, json_build_object('KiB', pg_table_size(oid) / 1024, 'Dead', pg_stat_get_dead_tuples(oid)))
		FROM pg_class WHERE relnamespace = 'hookonce'::regnamespace AND relkind IN ('r', 'i') AND relname NOT LIKE 'schema%'`, &encoded)
	require.NoError(t, json.Unmarshal(encoded, &relations))
	return relations
}

func TestTablesLevelOff(t *testing.T) {
	if *growthLength == 0 {
		t.Skip("run it with make soak-postgres")
	}
	const periods = 6
	sink, taken := startSink(t)
	database := postgrestest.Start(t).Database()
	routes := map[string]string{"plain": "", "ordered": "r.orderBy(id[0])", "debounced": "r.debounce(id[0], 5)"}
	setup := harness.Setup{
		Files:  map[string]string{},
		Config: "database: " + database.URL() + "\nlog: {level: warn}\nstorage: {retention: 1m}\nroutes:\n",
	}
	for name, code := range routes {
		setup.Files[name+".js"] = "const id = JSON.parse(r.body).id; r.dedupe(id, 30); " + code
		setup.Config += fmt.Sprintf("  %s: {functions: [./%[1]s.js], forward: %q}\n", name, sink)
	}
	node := harness.Start(t, setup)
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	for name := range routes {
		sent, id := 0, ""
		load.Go(func() {
			postSteadily(ctx, t, node.URL+"/"+name, time.Second*time.Duration(len(routes))/time.Duration(*growthRate), func() string {
				if sent++; sent%5 != 0 { // a fifth are repeats
					id = rand.Text()
				}
				return fmt.Sprintf(`{"id":%q,"padding":"%s"}`, id, testenv.Noise(2500))
			})
		})
	}
	peaks := map[string]*[periods]relation{}
	for period := range periods {
		for end := time.Now().Add(*growthLength / periods); time.Now().Before(end); time.Sleep(5 * time.Second) {
			for name, now := range measureRelations(t, database) {
				if peaks[name] == nil {
					peaks[name] = new([periods]relation)
				}
				peak := &peaks[name][period]
				*peak = relation{max(peak.KiB, now.KiB), max(peak.Dead, now.Dead)}
			}
		}
		t.Logf("period %d of %d: %d delivered", period+1, periods, taken.Load())
		require.False(t, t.Failed())
	}
	t.Log("the most KiB / dead rows in each period:")
	for _, name := range slices.Sorted(maps.Keys(peaks)) {
		var line strings.Builder
		for _, peak := range peaks[name] {
			fmt.Fprintf(&line, "%8d /%6d", peak.KiB, peak.Dead)
		}
		t.Logf("%-18s%s", name, &line)
		// Steady growth from nothing would make the end half as high again as the fourth period.
		before, last := peaks[name][3], peaks[name][periods-1]
		assert.LessOrEqual(t, last.KiB, before.KiB*5/4+32, "the size of %s", name)
		assert.LessOrEqual(t, last.Dead, max(before.Dead, peaks[name][2].Dead)*7/5+100, "dead rows in %s", name)
	}
}

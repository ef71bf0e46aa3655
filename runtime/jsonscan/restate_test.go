package jsonscan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestComparingNamesUnescapesEachOnce(t *testing.T) {
	members := make([]string, mostCompared)
	for i := range members {
		members[i] = fmt.Sprintf(`"a%03d\n with the same middle and end":0`, i)
	}
	root, err := new(Document).Parse("{" + strings.Join(members, ",") + "}")
	require.NoError(t, err)
	assert.Less(t, testing.AllocsPerRun(1, func() { root.IsRegular() }), 2.0*mostCompared)
}

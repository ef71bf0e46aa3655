package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAFileThatSkipsSyncsHasEveryWriteSyncedByTheKernel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, nil, FileMode))
	file, err := OS{}.OpenBlocks(path)
	require.NoError(t, err)
	defer file.Close()
	direct, ok := file.(*directFile)
	if !ok {
		t.Skip("this file system takes no direct writes")
	}
	flags, err := unix.FcntlInt(direct.Fd(), unix.F_GETFL, 0)
	require.NoError(t, err)
	require.NotZero(t, flags&unix.O_DSYNC)
	_, err = file.WriteAt(NewBlocks(BlockSize), BlockSize)
	require.NoError(t, err)
}

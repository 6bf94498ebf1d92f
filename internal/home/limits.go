package home

const (
	// maxValue keeps a file pasted by mistake out of the settings.
	maxValue = 8 << 10
	// maxBackupEntries keeps a backup from using up a disk's inodes. A store of
	// that many files would be terabytes.
	maxBackupEntries = 1 << 20
)

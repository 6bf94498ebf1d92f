package home

const (
	// maxValue keeps a file pasted by mistake out of the settings.
	maxValue = 8 << 10
	// maxConfig bounds config.toml, and so how far its dotted keys can nest.
	maxConfig = 256 << 10
	// A backup may unpack to swellAllowance, and maxSwell times its own size beyond
	// that. The store's tables are compressed already, so a real one is far below it.
	swellAllowance = 256 << 20
	maxSwell       = 100
	// maxBackupEntries keeps a backup from using up a disk's inodes. A store of
	// that many files would be terabytes.
	maxBackupEntries = 1 << 20
)

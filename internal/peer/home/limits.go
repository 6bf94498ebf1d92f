package home

const (
	// maxValue keeps a file pasted by mistake out of the settings.
	// Limit (bytes): a setting's key or value.
	maxValue = 8 << 10
	// maxConfig bounds config.toml, and so how far its dotted keys can nest.
	// Limit (bytes): `config.toml`.
	maxConfig = 256 << 10
	// Limit (bytes): `peer.log`. Past it: its older half is dropped.
	maxLog = 1 << 20
	// A backup may unpack to swellAllowance, and maxSwell times its own size beyond
	// that. The store's tables are compressed already, so a real one is far below it.
	// Limit (bytes): an unpacked backup, besides a multiple of its packed size.
	swellAllowance = 256 << 20
	// Limit: that multiple.
	maxSwell = 100
	// maxBackupEntries keeps a backup from using up a disk's inodes. A store of
	// that many files would be terabytes.
	// Limit: files in a backup.
	maxBackupEntries = 1 << 20
)

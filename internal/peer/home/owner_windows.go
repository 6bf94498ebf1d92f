package home

// checkOwner has nothing to prevent: new files take the permissions of their folder.
func (Dir) checkOwner() error { return nil }

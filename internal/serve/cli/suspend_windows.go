package cli

// beforeSuspending has nothing to prepare for: Ctrl-Z suspends nothing here.
func (*env) beforeSuspending(func() (resume func())) {}

package wait

// DenyCalls makes a reading do without the files that Yama would deny.
func (o *Options) DenyCalls() { o.denyCalls = true }

package wait

// DenyCalls makes a reading do without the files that Yama would deny.
func (o *Options) DenyCalls() { o.denyCalls = true }

// AfterListing makes a reading call f between the members' descriptors and their threads.
func (o *Options) AfterListing(f func()) { o.afterListing = f }

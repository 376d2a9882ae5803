// Package memory adds up the memory of groups of processes, and records the
// peak of each sum.
//
// A [Ledger] holds the running sums of one group, and a [Space] is one address
// space. The caller decides what the groups are, and enters each space in the
// ledger of every group that it belongs to. The space then has one entry in
// each of those ledgers. When it changes size, [Accounting] adjusts its entries
// by the difference, and each ledger checks for a new peak. That gives the peak
// of a sum without polling, at a cost for each event that depends on the number
// of ledgers that count the space, and not on their size.
//
// # Pages shared since a fork
//
// A forked child starts with all of its parent's private pages. Adding up the
// sizes would count ten forks of a 1 GiB process as 11 GiB. Following each page
// would be exact but far too slow, so a ledger estimates in three steps.
//
// First, it treats each space as a stack of pages that grows and shrinks at the
// top. A child inherits the bottom of its parent's stack. The parent counts
// those pages, and the child counts only what lies above them. When the parent
// shrinks or ends, a child takes over the pages that it still holds. This stack
// model needs only the sizes, and gives a lower estimate.
//
// Second, it adds copies. A write to an inherited page copies it, which uses
// memory and changes the size of no space. The kernel does charge for the new
// page, so the difference between its charges and the stack model is taken to
// be copies. The kernel does not say whose pages were copied. Copies are
// therefore counted for a family, the entries that are related by forks, and
// assigned to its likeliest member. The sum is as good as the charges, but its
// division among relatives is a guess.
//
// Third, a sample of the proportional set size (PSS) corrects the copies. That
// is an audit of the charges, and corrects the peak too. Where charges are not
// available it is the only source of copies. Reading PSS is slow, so samples are
// rare, and miss copies that come and go between two of them.
//
// An entry never has more copies than inherited pages. However wrong the charges
// are, [Sums].Private thus stays between the stack model and [Sums].Upper, and an
// error goes away with the entry that holds it.
//
// # Shared memory
//
// The pages of tmpfs belong to no address space, and can outlive their creator.
// So each file keeps the part that each ledger's members have added to it, and a
// free lowers those parts whoever makes it. Where files are not followed, a ledger
// counts instead the shared pages that its spaces mapped in the last sample.
//
// # The range
//
// Whatever a ledger is unsure of goes into a margin, and not into its sums: a change
// too small for an event, a lazily freed page, a free that may have taken another's
// pages. Each margin is a running sum too. The peak of Memory less the margins below
// it is the lower end of the [Range], and its peak plus those above it is the upper end.
//
// # Periods
//
// A ledger with [Periods] also tells what each stretch of time, such as a test, has added
// to the sum, and how much of that is still there.
//
// # Use
//
// One event can take several steps, such as moving a process from one ledger to
// another, and the sums between those steps never existed. So a ledger records
// peaks only in [Ledger.UpdatePeaks]. The methods of [Accounting] call it. After
// [Ledger.Enter], [Ledger.Leave] or [Accounting.AddFilesOf], the caller does.
//
// All amounts are in bytes. Nothing here is safe for concurrent use.
package memory

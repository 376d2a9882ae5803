// Package pipeline tests real runs of a sharded job from outside: their identity, their comparison, and the
// docs' query.
package pipeline

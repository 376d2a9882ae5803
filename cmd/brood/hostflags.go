package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// agentLineage fetches the lineage from the agent. socket is empty unless --socket was given. If there is no
// agent, it returns nil and no error.
func agentLineage(ctx context.Context, socket string) (*agentapi.Lineage, error) {
	client, err := agentapi.Dial(ctx, agentapi.SocketPath(socket))
	// An agent that cannot translate its PIDs for this namespace is treated as absent.
	refusal, refused := errors.AsType[*agentapi.Error](err)
	if errors.Is(err, agentapi.ErrNoAgent) || refused && refusal.Code == agentapi.OtherNamespace {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return client.Lineage(ctx)
}

// hostFlags are common to ps, leaks and reap.
type hostFlags struct {
	json   bool
	under  int
	socket string
}

func (f *hostFlags) register(cmd *cobra.Command) {
	cmd.Args = cobra.NoArgs
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Flags().IntVar(&f.under, "under", 0, "only the trees at or below process `PID`")
	socketFlag(cmd, &f.socket)
}

func (f *hostFlags) options(cmd *cobra.Command, rules leak.Rules) (leak.Options, error) {
	if cmd.Flags().Changed("under") && f.under <= 0 {
		return leak.Options{}, usageErrorf("--under takes a PID, and %d is none", f.under)
	}
	lineage := func(ctx context.Context) (*agentapi.Lineage, error) { return agentLineage(ctx, f.socket) }
	return leak.Options{Rules: rules, Under: f.under, Lineage: lineage}, nil
}

// printResult writes a document to stdout, as JSON or through writeText.
func printResult[T any](cmd *cobra.Command, asJSON bool, document T, writeText func(io.Writer, T) error) (err error) {
	if asJSON {
		err = text.WriteJSON(cmd.OutOrStdout(), document)
	} else {
		err = writeText(cmd.OutOrStdout(), document)
	}
	if err != nil {
		return fmt.Errorf("write the result: %w", err)
	}
	return nil
}

// ruleFlags are the host rules that an operator may change.
type ruleFlags struct {
	given      leak.Rules
	tree, root report.Size
}

func (f *ruleFlags) register(cmd *cobra.Command) {
	f.tree.Bytes = new(uint64(leak.DefaultMinFootprint))
	f.root.Bytes = new(uint64(leak.DefaultMinRootFootprint))
	cmd.Flags().Var(&f.given.Pressure, "pressure", "end trees from this memory pressure on: warn, critical or any")
	cmd.Flags().Var(&f.tree, "min-footprint", "leave a tree that holds less in RSS and swap")
	cmd.Flags().Var(&f.root, "min-root-footprint", "waive --min-footprint if the root alone holds this much")
	cmd.Flags().StringArrayVar(&f.given.Keep, "keep", nil, "leave the program or script `NAME` alone; may be repeated")
}

func (f *ruleFlags) rules() leak.Rules {
	rules := f.given
	rules.MinFootprint, rules.MinRootFootprint = f.tree.Bytes, f.root.Bytes
	return rules
}

// Package plan turns job files into a checked [Job]: what to read, how rows flow through
// stateless steps and stateful stages, and where they go. Everything that can be wrong with
// a job file is found here, offline.
//
// [Compile] first applies the files' statements to a catalog of tables and views
// (catalog.go). The INSERTs then become a graph in three phases.
//
// # Bind
//
// Binding resolves names and checks types. It turns an INSERT's query into a tree of nodes,
// one for each operation of SQL: scan, filter, project, join, window, group, rank and union.
// An expression in that tree refers to a column by its position in the row of the node below.
// Start at planner.query in query.go; select.go binds a SELECT, and bind.go an expression.
//
// # Lower
//
// Lowering asks the tree's root for the flows that make its rows. Each node asks its input in
// turn, for just the columns that are needed (lower.go). A stateless node adds a step to those
// flows, or rewrites their columns. A stateful node, such as a GROUP BY (group.go) or a Top-N
// (rank.go), ends them in a stage and returns one new flow out of that stage.
//
// The results are drafts of flows, stages and sources (draft.go). A draft refers to a column
// by an id that is unique in the job, since no position is known until all INSERTs have said
// which columns they use.
//
// # Assemble
//
// Assembling (assemble.go) sorts the drafts by their meaning and numbers the stages, so that
// moving a statement in the file renames no table of state. It turns ids into positions
// (layout.go), and writes the [Definition] that a later edit is compared with (describe.go).
// Last it adds the stages that no SQL asks for: one that keeps the rows between two stages
// (graph.go), and one that stores the rows of a table of changes (changes.go).
package plan

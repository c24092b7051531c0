//! Directed simplification of scalar expressions, outside the e-graph.

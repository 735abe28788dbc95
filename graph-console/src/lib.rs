//! How people operate a graph.

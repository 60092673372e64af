"""Times each workload in tendril and in its peers. docs/performance.md has the method."""

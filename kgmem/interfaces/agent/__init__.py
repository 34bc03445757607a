"""Memory for coding agents: their projects, hooks and settings. Importing it costs nothing."""

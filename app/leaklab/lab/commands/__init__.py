"""The subcommands that serve the lab or work on its store."""

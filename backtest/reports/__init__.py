"""Report sections about runs: the verdict, the tables and the charts."""

"""Studies: blinded experiments, statistics, tables and the report."""

{format_version: 1, k: 6}

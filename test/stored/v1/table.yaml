{format_version: 1, table_top_m: 0.53, std_m: 0.001, tilt_rad: 0.002, samples: 3}

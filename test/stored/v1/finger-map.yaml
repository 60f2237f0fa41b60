robot: leap
fingers:
  thumb: [th_bs, th_px, th_ds, thumb_tip]
  index: [if_bs, if_md, if_ds, index_tip]
  middle: [mf_bs, mf_md, mf_ds, middle_tip]
  ring: [rf_bs, rf_md, rf_ds, ring_tip]
# The links' origins are on the motor horns, beside the fingers' centre lines.
offsets_m:
  "?f_??": [0, 0, 0.015]
  th_px: [0, 0, -0.0145]
  th_ds: [0, 0, -0.0145]

<mujoco model="leap">
  <!-- LEAP hand, right. The world frame is the robot frame: the mount, z up, x along the fingers. -->
  <!-- Boxes on the dimensions, masses and servo that MuJoCo Playground publishes. -->
  <!-- Collision bits: 1 the object, 2 furniture, 4 and above the robot with itself. -->
  <compiler angle="radian"/>
  <option timestep="0.002" tolerance="1e-6"/>
  <default>
    <default class="robot">
      <geom type="box" contype="4" conaffinity="7" friction="0.2" solref="0.02 1.5" solimp="0.9 0.99 0.001" rgba="0.2 0.2 0.22 1"/>
      <joint axis="0 0 -1" damping="0.2" armature="0.00149" frictionloss="0.02" actuatorfrcrange="-0.2196 0.2196"/>
      <position kp="3"/>
      <default class="palm"><geom contype="0" conaffinity="9"/></default>
      <default class="mcp">
        <joint range="-0.314 2.23"/>
        <geom pos="0 0.018 0.0147" size="0.01 0.003 0.017" contype="0"/>
      </default>
      <default class="rot">
        <joint range="-1.047 1.047"/>
        <geom pos="0.0075 0 -0.011" size="0.017 0.013 0.011" mass="0.032"/>
      </default>
      <default class="pip">
        <joint range="-0.506 1.885"/>
        <geom pos="0.0075 -0.035 0.015" size="0.017 0.011 0.013" mass="0.027"/>
        <default class="bracket"><geom pos="0 -0.02 0.015" size="0.008 0.003 0.013" mass="0.01"/></default>
      </default>
      <default class="dip">
        <joint range="-0.366 2.042"/>
        <geom pos="0 -0.017 0.015" size="0.01 0.003 0.015" mass="0.005" contype="12"/>
        <default class="tip"><geom pos="-0.0013 -0.0336 0.0145" size="0.01 0.016 0.012" euler="0 0 -0.077" mass="0.011" friction="0.7" rgba="0.9 0.9 0.9 1"/></default>
      </default>
    </default>
  </default>
  <worldbody>
    <body name="leap_mount" childclass="palm">
      <geom pos="0.0405 0.02 0.009" size="0.002 0.025 0.005" euler="0 1.92 0"/>
      <geom pos="0.05 0.053 0.002" size="0.005 0.005 0.005" quat="0.499 0.65 -0.349 0.455"/>
      <!-- Palm up, sloping 20 degrees down towards the fingers. -->
      <body name="palm" pos="0.124 -0.0305 -0.06045" quat="0 1 0 -0.175">
        <geom pos="-0.009 0.008 -0.011" size="0.011 0.013 0.017"/>
        <geom pos="-0.009 -0.037 -0.011" size="0.011 0.013 0.017"/>
        <geom pos="-0.009 -0.082 -0.011" size="0.011 0.013 0.017"/>
        <geom pos="-0.03 -0.035 -0.003" size="0.01 0.06 0.015"/>
        <geom pos="-0.032 -0.035 -0.024" size="0.005 0.06 0.01" euler="0 0.785 0"/>
        <geom pos="-0.048 -0.033 -0.0115" size="0.012 0.058 0.023"/>
        <geom pos="-0.066 -0.078 -0.0115" size="0.029 0.01 0.023" euler="0 0 -0.297"/>
        <geom pos="-0.078 -0.053 -0.0115" size="0.022 0.026 0.023"/>
        <geom pos="-0.078 -0.003 0.01" size="0.022 0.028 0.002"/>
        <geom pos="-0.098 -0.009 -0.006" size="0.002 0.018 0.017"/>
        <body name="if_bs" pos="-0.007 0.023 -0.0187" quat="1 1 1 -1" childclass="mcp">
          <joint name="if_mcp"/><geom/><inertial mass="0.044" pos="-0.0225 0.0339 0.0164" diaginertia="1.4e-5 1.4e-5 1.4e-5"/>
          <body name="if_px" pos="-0.0122 0.0381 0.0145" quat="1 -1 -1 1" childclass="rot">
            <joint name="if_rot"/><geom/>
            <body name="if_md" pos="0.015 0.0143 -0.013" quat="1 1 -1 1" childclass="pip">
              <joint name="if_pip"/><geom/><geom class="bracket"/>
              <body name="if_ds" pos="0 -0.0361 0.0002" childclass="dip">
                <joint name="if_dip"/><geom/><geom class="tip"/><site name="index_tip" pos="0 -0.05 0.015"/>
              </body></body></body></body>
        <body name="mf_bs" pos="-0.0071 -0.0224 -0.0187" quat="1 1 1 -1" childclass="mcp">
          <joint name="mf_mcp"/><geom/><inertial mass="0.044" pos="-0.0225 0.0339 0.0164" diaginertia="1.4e-5 1.4e-5 1.4e-5"/>
          <body name="mf_px" pos="-0.0122 0.0381 0.0145" quat="1 -1 -1 1" childclass="rot">
            <joint name="mf_rot"/><geom/>
            <body name="mf_md" pos="0.015 0.0143 -0.013" quat="1 1 -1 1" childclass="pip">
              <joint name="mf_pip"/><geom/><geom class="bracket"/>
              <body name="mf_ds" pos="0 -0.0361 0.0002" childclass="dip">
                <joint name="mf_dip"/><geom/><geom class="tip"/><site name="middle_tip" pos="0 -0.05 0.015"/>
              </body></body></body></body>
        <body name="rf_bs" pos="-0.0071 -0.0678 -0.0187" quat="1 1 1 -1" childclass="mcp">
          <joint name="rf_mcp"/><geom/><inertial mass="0.044" pos="-0.0225 0.0339 0.0164" diaginertia="1.4e-5 1.4e-5 1.4e-5"/>
          <body name="rf_px" pos="-0.0122 0.0381 0.0145" quat="1 -1 -1 1" childclass="rot">
            <joint name="rf_rot"/><geom/>
            <body name="rf_md" pos="0.015 0.0143 -0.013" quat="1 1 -1 1" childclass="pip">
              <joint name="rf_pip"/><geom/><geom class="bracket"/>
              <body name="rf_ds" pos="0 -0.0361 0.0002" childclass="dip">
                <joint name="rf_dip"/><geom/><geom class="tip"/><site name="ring_tip" pos="0 -0.05 0.015"/>
              </body></body></body></body>
        <body name="th_mp" pos="-0.0693 -0.0012 -0.0216" quat="1 0 1 0" childclass="robot">
          <joint name="th_cmc" range="-0.349 2.094"/>
          <geom class="rot" pos="-0.0075 0 -0.011" contype="0"/>
          <body name="th_bs" pos="0 0.0143 -0.013" quat="1 1 -1 1">
            <joint name="th_axl" range="-0.349 2.094"/>
            <inertial mass="0.003" pos="0 0 -0.007" diaginertia="5e-7 5e-7 2e-7"/>
            <body name="th_px" pos="0 0.0145 -0.017" quat="1 -1 0 0">
              <joint name="th_mcp" range="-0.47 2.443"/>
              <geom pos="0 0.0105 -0.014" size="0.01 0.02 0.012" mass="0.038"/>
              <body name="th_ds" pos="0 0.0466 0.0002" quat="0 0 0 1">
                <joint name="th_ipl" range="-1.34 1.88"/>
                <geom class="dip" pos="0 -0.0085 -0.015" size="0.01 0.018 0.012" mass="0.028"/>
                <geom class="tip" pos="-0.0013 -0.0456 -0.0145" mass="0.021"/><site name="thumb_tip" pos="0 -0.06 -0.015"/>
              </body></body></body></body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position class="robot" joint="if_mcp"/>
    <position class="robot" joint="if_rot"/>
    <position class="robot" joint="if_pip"/>
    <position class="robot" joint="if_dip"/>
    <position class="robot" joint="mf_mcp"/>
    <position class="robot" joint="mf_rot"/>
    <position class="robot" joint="mf_pip"/>
    <position class="robot" joint="mf_dip"/>
    <position class="robot" joint="rf_mcp"/>
    <position class="robot" joint="rf_rot"/>
    <position class="robot" joint="rf_pip"/>
    <position class="robot" joint="rf_dip"/>
    <position class="robot" joint="th_cmc"/>
    <position class="robot" joint="th_axl"/>
    <position class="robot" joint="th_mcp"/>
    <position class="robot" joint="th_ipl"/>
  </actuator>
</mujoco>

<mujoco model="iiwa14-sharpa">
  <!-- KUKA iiwa14 with a left Sharpa Wave hand. The world frame is the robot frame: the arm's base. -->
  <!-- Primitive shapes on the dimensions, masses and servo gains that SimToolReal publishes. -->
  <!-- Collision bits: 1 the object, 2 furniture, 4 and above the robot with itself. -->
  <compiler angle="degree" eulerseq="XYZ"/>
  <!-- A pyramidal cone or fewer iterations lets a tool slip out of the grasp. -->
  <option timestep="0.005556" integrator="implicitfast" cone="elliptic" impratio="10" iterations="50" ls_iterations="50" tolerance="1e-6"/>
  <default>
    <geom solref="0.0112 1" solimp="0.95 0.99 0.001"/>
    <default class="robot">
      <geom type="capsule" contype="0" conaffinity="3" rgba="0.78 0.79 0.81 1"/>
      <joint axis="0 0 1" actuatorfrcrange="-300 300"/>
      <default class="arm"><geom size="0.068"/></default>
      <default class="shell"><geom conaffinity="0" rgba="0.95 0.45 0.1 1"/></default>
      <default class="proximal"><geom fromto="0 0 0 0.047 0 0" size="0.0095" conaffinity="7"/></default>
      <default class="middle"><geom fromto="0 0 0 0.0315 0 0" size="0.0087"/></default>
      <default class="distal"><geom fromto="0.003 0 0 0.019 0 0" size="0.0075" rgba="0.25 0.26 0.28 1"/></default>
      <default class="cmc"><joint armature="0.0032" actuatorfrcrange="-3.3 3.3"/></default>
      <default class="mcp_fe"><joint range="-10 90" damping="0.2086" armature="0.00265" actuatorfrcrange="-1.864 1.864"/></default>
      <default class="mcp_aa"><joint range="-20 20" damping="0.246" armature="0.00265" actuatorfrcrange="-1.864 1.864"/></default>
      <default class="pip"><joint range="0 100" damping="0.0424" armature="0.0006" actuatorfrcrange="-0.638 0.638"/></default>
      <default class="dip"><joint range="0 80" damping="0.035" armature="0.00042" actuatorfrcrange="-0.189 0.189"/></default>
    </default>
  </default>
  <worldbody>
    <body name="iiwa14_link_0" childclass="robot">
      <geom class="shell" type="cylinder" fromto="0 0 0 0 0 0.1575" size="0.11"/>
      <body name="iiwa14_link_1" pos="0 0 0.1575" gravcomp="1">
        <joint name="iiwa14_joint_1" range="-170 170" damping="27.03"/>
        <inertial mass="5.76" pos="0 -0.03 0.12" diaginertia="0.033 0.033 0.012"/>
        <geom class="shell" fromto="0 0 0 0 0 0.2025" size="0.08"/>
        <body name="iiwa14_link_2" pos="0 0 0.2025" euler="90 0 180" gravcomp="1">
          <joint name="iiwa14_joint_2" range="-120 120" damping="27.03"/>
          <inertial mass="6.35" pos="0 0.059 0.042" diaginertia="0.03 0.011 0.03"/>
          <geom class="shell" fromto="0 0 0 0 0.2045 0" size="0.075"/>
          <body name="iiwa14_link_3" pos="0 0.2045 0" euler="90 0 180" gravcomp="1">
            <joint name="iiwa14_joint_3" range="-170 170" damping="24.67"/>
            <inertial mass="3.5" pos="0 0.03 0.13" diaginertia="0.025 0.024 0.0076"/>
            <geom class="arm" fromto="0 0 0 0 0 0.2155"/>
            <body name="iiwa14_link_4" pos="0 0 0.2155" euler="90 0 0" gravcomp="1">
              <joint name="iiwa14_joint_4" range="-120 120" damping="22.07"/>
              <inertial mass="3.5" pos="0 0.067 0.034" diaginertia="0.017 0.006 0.016"/>
              <geom class="arm" fromto="0 0 0 0 0.1845 0"/>
              <body name="iiwa14_link_5" pos="0 0.1845 0" euler="-90 180 0" gravcomp="1">
                <joint name="iiwa14_joint_5" range="-170 170" damping="9.75"/>
                <inertial mass="3.5" pos="0 0.021 0.076" diaginertia="0.01 0.0087 0.0045"/>
                <geom class="arm" fromto="0 0 0 0 0 0.2155"/>
                <body name="iiwa14_link_6" pos="0 0 0.2155" euler="90 0 0" gravcomp="1">
                  <joint name="iiwa14_joint_6" range="-120 120" damping="9.15"/>
                  <inertial mass="1.8" pos="0 0 0" diaginertia="0.0049 0.0047 0.0036"/>
                  <geom class="shell" fromto="0 0 0 0 0.06 0" size="0.055"/>
                  <body name="iiwa14_link_7" pos="0 0.081 0" euler="-90 180 0" gravcomp="1">
                    <joint name="iiwa14_joint_7" range="-175 175" damping="9.15"/>
                    <inertial mass="1.25" pos="0 0 0.021" diaginertia="0.0011 0.0011 0.0011"/>
                    <geom type="sphere" pos="0 0 0.01" size="0.052"/>
                    <geom fromto="0 0 0.04 0 0 0.085" size="0.033"/>
                    <body name="left_hand_C_MC" pos="0 0 0.095" euler="0 0 -75" gravcomp="1">
                      <inertial mass="0.72" pos="-0.0016 -0.0061 0.0404" diaginertia="6.7e-4 5.3e-4 3.5e-4"/>
                      <geom type="box" pos="-0.001 -0.001 0.045" size="0.022 0.042 0.043" conaffinity="11"/>
                      <body name="left_thumb_CMC_VL" pos="0.01 -0.026 0.0212" euler="0 0 -90" gravcomp="1">
                        <joint name="left_1_thumb_CMC_FE" class="cmc" range="-10 110" damping="0.2868"/>
                        <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                        <body name="left_thumb_MC" pos="0 -0.005 0" euler="90 -45 0" gravcomp="1">
                          <joint name="left_thumb_CMC_AA" class="cmc" range="-20 20" damping="0.4085"/>
                          <inertial mass="0.116" pos="0.0385 -0.0106 -0.0099" diaginertia="1.7e-5 3.5e-5 3.7e-5"/>
                          <geom fromto="0.02 -0.01 -0.011 0.055 -0.01 -0.011" size="0.018"/>
                          <body name="left_thumb_MCP_VL" pos="0.065 -0.006 -0.010392" euler="-30 0 0" gravcomp="1">
                            <joint name="left_thumb_MCP_FE" class="mcp_fe" range="-30 80"/>
                            <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                            <body name="left_thumb_PP" euler="90 0 0" gravcomp="1">
                              <joint name="left_thumb_MCP_AA" class="mcp_aa"/>
                              <inertial mass="0.0496" pos="0.0219 0 0.0015" diaginertia="2.6e-6 4.6e-6 4.3e-6"/>
                              <geom fromto="0 0 0 0.039 0 0" size="0.0105" contype="4"/>
                              <body name="left_thumb_DP" pos="0.039 0 0" euler="-90 0 0" gravcomp="1">
                                <joint name="left_thumb_IP" class="pip"/>
                                <inertial mass="0.006" pos="0.017 -0.003 0" diaginertia="2e-7 2.5e-7 2.5e-7"/>
                                <geom class="distal" fromto="0.003 0 0 0.022 0 0" size="0.0083" contype="12"/>
                                <site name="thumb_tip" pos="0.027611 0 0"/>
                              </body></body></body></body></body>
                      <body name="left_index_MCP_VL" pos="0.001 -0.0303 0.0957" euler="0 -90 -90" gravcomp="1">
                        <joint name="left_2_index_MCP_FE" class="mcp_fe"/>
                        <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                        <body name="left_index_PP" euler="90 0 0" gravcomp="1">
                          <joint name="left_index_MCP_AA" class="mcp_aa"/>
                          <inertial mass="0.0414" pos="0.0244 0 0.0008" diaginertia="2.2e-6 6.8e-6 6.5e-6"/>
                          <geom class="proximal"/>
                          <body name="left_index_MP" pos="0.047 0 0" euler="-90 0 0" gravcomp="1">
                            <joint name="left_index_PIP" class="pip"/>
                            <inertial mass="0.0251" pos="0.0153 -0.0014 0" diaginertia="1e-6 2.3e-6 2.3e-6"/>
                            <geom class="middle" contype="16" conaffinity="7"/>
                            <body name="left_index_DP" pos="0.0315 0 0" gravcomp="1">
                              <joint name="left_index_DIP" class="dip"/>
                              <inertial mass="0.0041" pos="0.0142 -0.0027 0" diaginertia="1.1e-7 1.5e-7 1.5e-7"/>
                              <geom class="distal" contype="24" conaffinity="7"/>
                              <site name="index_tip" pos="0.026009 0 0"/>
                            </body></body></body></body>
                      <body name="left_middle_MCP_VL" pos="0 -0.01 0.0987" euler="0 -90 -90" gravcomp="1">
                        <joint name="left_3_middle_MCP_FE" class="mcp_fe"/>
                        <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                        <body name="left_middle_PP" euler="90 0 0" gravcomp="1">
                          <joint name="left_middle_MCP_AA" class="mcp_aa"/>
                          <inertial mass="0.0414" pos="0.0244 0 0.0008" diaginertia="2.2e-6 6.8e-6 6.5e-6"/>
                          <geom class="proximal"/>
                          <body name="left_middle_MP" pos="0.047 0 0" euler="-90 0 0" gravcomp="1">
                            <joint name="left_middle_PIP" class="pip"/>
                            <inertial mass="0.0251" pos="0.0153 -0.0014 0" diaginertia="1e-6 2.3e-6 2.3e-6"/>
                            <geom class="middle" contype="32" conaffinity="23"/>
                            <body name="left_middle_DP" pos="0.0315 0 0" gravcomp="1">
                              <joint name="left_middle_DIP" class="dip"/>
                              <inertial mass="0.0041" pos="0.0142 -0.0027 0" diaginertia="1.1e-7 1.5e-7 1.5e-7"/>
                              <geom class="distal" contype="40" conaffinity="23"/>
                              <site name="middle_tip" pos="0.026009 0 0"/>
                            </body></body></body></body>
                      <body name="left_ring_MCP_VL" pos="0.0015 0.0103 0.0927" euler="0 -90 -90" gravcomp="1">
                        <joint name="left_4_ring_MCP_FE" class="mcp_fe"/>
                        <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                        <body name="left_ring_PP" euler="90 0 0" gravcomp="1">
                          <joint name="left_ring_MCP_AA" class="mcp_aa"/>
                          <inertial mass="0.0414" pos="0.0244 0 0.0008" diaginertia="2.2e-6 6.8e-6 6.5e-6"/>
                          <geom class="proximal"/>
                          <body name="left_ring_MP" pos="0.047 0 0" euler="-90 0 0" gravcomp="1">
                            <joint name="left_ring_PIP" class="pip"/>
                            <inertial mass="0.0251" pos="0.0153 -0.0014 0" diaginertia="1e-6 2.3e-6 2.3e-6"/>
                            <geom class="middle" contype="64" conaffinity="39"/>
                            <body name="left_ring_DP" pos="0.0315 0 0" gravcomp="1">
                              <joint name="left_ring_DIP" class="dip"/>
                              <inertial mass="0.0041" pos="0.0142 -0.0027 0" diaginertia="1.1e-7 1.5e-7 1.5e-7"/>
                              <geom class="distal" contype="72" conaffinity="39"/>
                              <site name="ring_tip" pos="0.026009 0 0"/>
                            </body></body></body></body>
                      <body name="left_pinky_MC" pos="0.01136 0.0263 0.0867" euler="180 0 180" gravcomp="1">
                        <joint name="left_5_pinky_CMC" range="0 15" damping="0.0278" armature="0.00012" actuatorfrcrange="-0.5285 0.5285"/>
                        <inertial mass="0.125" pos="0.0108 0.006 0.0335" diaginertia="2.4e-5 3.6e-5 2.2e-5"/>
                        <body name="left_pinky_MCP_VL" pos="0.00836 0.0048 0" euler="-90 90 0" gravcomp="1">
                          <joint name="left_pinky_MCP_FE" class="mcp_fe"/>
                          <inertial mass="1e-6" pos="0 0 0" diaginertia="1e-11 1e-11 1e-11"/>
                          <body name="left_pinky_PP" euler="90 0 0" gravcomp="1">
                            <joint name="left_pinky_MCP_AA" class="mcp_aa"/>
                            <inertial mass="0.0414" pos="0.0244 0 0.0008" diaginertia="2.2e-6 6.8e-6 6.5e-6"/>
                            <geom class="proximal"/>
                            <body name="left_pinky_MP" pos="0.047 0 0" euler="-90 0 0" gravcomp="1">
                              <joint name="left_pinky_PIP" class="pip"/>
                              <inertial mass="0.0251" pos="0.0153 -0.0014 0" diaginertia="1e-6 2.3e-6 2.3e-6"/>
                              <geom class="middle" contype="0" conaffinity="71"/>
                              <body name="left_pinky_DP" pos="0.0315 0 0" gravcomp="1">
                                <joint name="left_pinky_DIP" class="dip"/>
                                <inertial mass="0.0041" pos="0.0142 -0.0027 0" diaginertia="1.1e-7 1.5e-7 1.5e-7"/>
                                <geom class="distal" contype="8" conaffinity="71"/>
                                <site name="pinky_tip" pos="0.026009 0 0"/>
                              </body></body></body></body></body>
                    </body></body></body></body></body></body></body></body></body>
  </worldbody>
  <actuator>
    <position joint="iiwa14_joint_1" kp="600"/>
    <position joint="iiwa14_joint_2" kp="600"/>
    <position joint="iiwa14_joint_3" kp="500"/>
    <position joint="iiwa14_joint_4" kp="400"/>
    <position joint="iiwa14_joint_5" kp="200"/>
    <position joint="iiwa14_joint_6" kp="200"/>
    <position joint="iiwa14_joint_7" kp="200"/>
    <position joint="left_1_thumb_CMC_FE" kp="6.95"/>
    <position joint="left_thumb_CMC_AA" kp="13.2"/>
    <position joint="left_thumb_MCP_FE" kp="4.76"/>
    <position joint="left_thumb_MCP_AA" kp="6.62"/>
    <position joint="left_thumb_IP" kp="0.9"/>
    <position joint="left_2_index_MCP_FE" kp="4.76"/>
    <position joint="left_index_MCP_AA" kp="6.62"/>
    <position joint="left_index_PIP" kp="0.9"/>
    <position joint="left_index_DIP" kp="0.9"/>
    <position joint="left_3_middle_MCP_FE" kp="4.76"/>
    <position joint="left_middle_MCP_AA" kp="6.62"/>
    <position joint="left_middle_PIP" kp="0.9"/>
    <position joint="left_middle_DIP" kp="0.9"/>
    <position joint="left_4_ring_MCP_FE" kp="4.76"/>
    <position joint="left_ring_MCP_AA" kp="6.62"/>
    <position joint="left_ring_PIP" kp="0.9"/>
    <position joint="left_ring_DIP" kp="0.9"/>
    <position joint="left_5_pinky_CMC" kp="1.38"/>
    <position joint="left_pinky_MCP_FE" kp="4.76"/>
    <position joint="left_pinky_MCP_AA" kp="6.62"/>
    <position joint="left_pinky_PIP" kp="0.9"/>
    <position joint="left_pinky_DIP" kp="0.9"/>
  </actuator>
</mujoco>

<mujoco model="allegro">
  <!-- Wonik Allegro V4, right hand. The world frame is the robot frame: palm_link, x along the fingers. -->
  <!-- Primitive shapes on Wonik's published dimensions, with DeXtreme's servo. -->
  <!-- Collision bits: 1 the object, 2 furniture, 4 and above the robot with itself. -->
  <compiler angle="radian" eulerseq="XYZ"/>
  <!-- Gravity leans because the hand is mounted with its fingers 5.4 degrees down. -->
  <option timestep="0.003334" gravity="0.9231 0 -9.7668" cone="elliptic" impratio="10" tolerance="1e-6"/>
  <default>
    <geom friction="0.5" solref="0.01 1" solimp="0.95 0.99 0.001"/>
    <default class="robot">
      <geom type="box" contype="4" conaffinity="7" rgba="0.2 0.2 0.22 1"/>
      <joint axis="0 1 0" damping="0.1" armature="0.001" actuatorfrcrange="-0.5 0.5"/>
      <position kp="2"/>
      <default class="link_0">
        <joint axis="0 0 1" range="-0.47 0.47"/>
        <geom pos="0 0 0.0082" size="0.0098 0.01375 0.0082" mass="0.0072" contype="0"/>
      </default>
      <default class="link_1">
        <joint range="-0.196 1.61"/>
        <geom pos="0 0 0.027" size="0.0098 0.01375 0.027" mass="0.0273"/>
      </default>
      <default class="link_2">
        <joint range="-0.174 1.709"/>
        <geom pos="0 0 0.0192" size="0.0098 0.01375 0.0192" mass="0.0185"/>
      </default>
      <default class="link_3">
        <joint range="-0.227 1.618"/>
        <geom pos="0 0 0.008" size="0.0098 0.01375 0.008" mass="0.0075"/>
      </default>
      <default class="tip"><geom type="capsule" fromto="0 0 0.009 0 0 0.029" size="0.012" mass="0.0068" friction="1" rgba="0.9 0.9 0.9 1"/></default>
    </default>
  </default>
  <worldbody>
    <body name="palm_link" childclass="robot">
      <!-- Wonik's own frame, in which the dimensions are published. -->
      <body name="base_link" pos="0.0366 0.0088 -0.0113" xyaxes="0 0 1 0 -1 0">
        <geom pos="-0.0093 0 -0.0475" size="0.0204 0.0565 0.0475" mass="0.35" contype="0"/>
        <body name="index_link_0" pos="0 0.0435 -0.001542" euler="-0.0872665 0 0" childclass="link_0">
          <joint name="index_joint_0"/><geom/>
          <body name="index_link_1" pos="0 0 0.0164" childclass="link_1">
            <joint name="index_joint_1"/><geom/>
            <body name="index_link_2" pos="0 0 0.054" childclass="link_2">
              <joint name="index_joint_2"/><geom/>
              <body name="index_link_3" pos="0 0 0.0384" childclass="link_3">
                <joint name="index_joint_3"/><geom/>
                <geom class="tip"/><site name="index_tip" pos="0 0 0.0387"/>
              </body></body></body></body>
        <body name="middle_link_0" pos="0 0 0.0007" childclass="link_0">
          <joint name="middle_joint_0"/><geom/>
          <body name="middle_link_1" pos="0 0 0.0164" childclass="link_1">
            <joint name="middle_joint_1"/><geom/>
            <body name="middle_link_2" pos="0 0 0.054" childclass="link_2">
              <joint name="middle_joint_2"/><geom/>
              <body name="middle_link_3" pos="0 0 0.0384" childclass="link_3">
                <joint name="middle_joint_3"/><geom/>
                <geom class="tip"/><site name="middle_tip" pos="0 0 0.0387"/>
              </body></body></body></body>
        <body name="ring_link_0" pos="0 -0.0435 -0.001542" euler="0.0872665 0 0" childclass="link_0">
          <joint name="ring_joint_0"/><geom/>
          <body name="ring_link_1" pos="0 0 0.0164" childclass="link_1">
            <joint name="ring_joint_1"/><geom/>
            <body name="ring_link_2" pos="0 0 0.054" childclass="link_2">
              <joint name="ring_joint_2"/><geom/>
              <body name="ring_link_3" pos="0 0 0.0384" childclass="link_3">
                <joint name="ring_joint_3"/><geom/>
                <geom class="tip"/><site name="ring_tip" pos="0 0 0.0387"/>
              </body></body></body></body>
        <body name="thumb_link_0" pos="-0.0182 0.019333 -0.045987" euler="0 -1.6580628 -1.5707963">
          <joint name="thumb_joint_0" axis="-1 0 0" range="0.263 1.396"/>
          <geom pos="-0.0179 0.009 0.0145" size="0.0179 0.017 0.02275" mass="0.0383" contype="0"/>
          <body name="thumb_link_1" pos="-0.027 0.005 0.0399">
            <joint name="thumb_joint_1" axis="0 0 1" range="-0.105 1.163"/>
            <geom pos="0 0 0.00885" size="0.0098 0.01375 0.00885" mass="0.0072" contype="0"/>
            <body name="thumb_link_2" pos="0 0 0.0177">
              <joint name="thumb_joint_2" range="-0.189 1.644"/>
              <geom pos="0 0 0.0257" size="0.0098 0.01375 0.0257" mass="0.0225"/>
              <body name="thumb_link_3" pos="0 0 0.0514">
                <joint name="thumb_joint_3" range="-0.162 1.719"/>
                <geom pos="0 0 0.0157" size="0.0098 0.01375 0.0157" mass="0.0163"/>
                <geom class="tip" fromto="0 0 0.027 0 0 0.043"/><site name="thumb_tip" pos="0 0 0.0543"/>
              </body></body></body></body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position class="robot" joint="index_joint_0"/>
    <position class="robot" joint="index_joint_1"/>
    <position class="robot" joint="index_joint_2"/>
    <position class="robot" joint="index_joint_3"/>
    <position class="robot" joint="middle_joint_0"/>
    <position class="robot" joint="middle_joint_1"/>
    <position class="robot" joint="middle_joint_2"/>
    <position class="robot" joint="middle_joint_3"/>
    <position class="robot" joint="ring_joint_0"/>
    <position class="robot" joint="ring_joint_1"/>
    <position class="robot" joint="ring_joint_2"/>
    <position class="robot" joint="ring_joint_3"/>
    <position class="robot" joint="thumb_joint_0"/>
    <position class="robot" joint="thumb_joint_1"/>
    <position class="robot" joint="thumb_joint_2"/>
    <position class="robot" joint="thumb_joint_3"/>
  </actuator>
</mujoco>

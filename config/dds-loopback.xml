<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on the loopback interface alone. Its own localhost setting still binds every interface. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>100</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="loopback" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <initialAnnouncements><count>20</count><period><sec>0</sec><nanosec>150000000</nanosec></period></initialAnnouncements>
        </discovery_config>
        <!-- An empty locator turns multicast off. -->
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- A lost datagram is sent again after 50 ms, where the default waits 3 s. -->
  <data_writer profile_name="prompt" is_default_profile="true">
    <times><heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod></times>
  </data_writer>
</profiles>

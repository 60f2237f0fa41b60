"""What nodes are built from: the base class, the stage protocol, QoS and scheduling."""

"""The parts that touch threads, sockets and clocks: the dispatcher and the actors."""

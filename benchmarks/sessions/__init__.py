"""What sessions cost: the real farm beside two baselines, against traffic from a second process."""

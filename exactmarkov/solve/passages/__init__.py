"""Hitting, rewards and the law of a time, each as an instance of one first-step problem."""

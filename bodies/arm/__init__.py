"""The simulated arm of Streeter's section 9.3, or any other robot, at a table in PyBullet."""

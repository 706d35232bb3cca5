"""The two halves of a cluster: `greenroom run`, which listens and delivers, and the workers, which advance."""

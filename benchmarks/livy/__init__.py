"""Whether a pick reaches YARN through real sparkmagic's settings and a real Livy."""

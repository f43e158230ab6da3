"""The Serial Decision Maker: from beliefs and rewards to choices."""

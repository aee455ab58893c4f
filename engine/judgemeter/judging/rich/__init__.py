"""What an item can hold besides plain text: conversations and images."""

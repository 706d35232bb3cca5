"""Pull requests and issues, read through the APIs of GitHub, GitLab and Gitea."""

# What a terminal's shell starts with. ~/.bash_profile or ~/.profile comes after it, and without them ~/.bashrc.
if [ -n "$BASH" ] && [ -n "$PS1" ]; then
  PS1='\[\e[1;34m\]\w\[\e[0m\] \$ '
  HISTCONTROL=ignoreboth
  # A sandbox that stops gives its shells no time to save their history.
  PROMPT_COMMAND='history -a'
  alias ls='ls --color=auto' grep='grep --color=auto'
  if [ -f ~/.bashrc ] && [ ! -f ~/.bash_profile ] && [ ! -f ~/.profile ]; then . ~/.bashrc; fi
fi

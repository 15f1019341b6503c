# Tokens, keys and passwords, which are masked before any rule sees a line. It always applies.
name: secrets

# The group `secret` is masked, or else the value that follows the match.
secrets:
  # WANDB_API_KEY=X    'password': 'X'    client_secret ......... X
  - '(?i)(?:(?<=api|access|secret|private|wandb|openai|auth|account)(?:_key|-key)|(?-i:(?<=[A-Z])_KEY)|apikey|accesskey|secret(?:key)?|passw(?:or)?d)(?:\\?["'']\]?)?(?: *[:=] *| \.{3,} )'
  - '(?:密码|密钥) *[:：=] *'
  # --api-key X    '--password', 'X'
  - '(?i)(?<![\w-])--[\w.-]*(?:(?<=api|access|secret|private|wandb|openai|auth|account)(?:_key|-key)|apikey|secret|passw(?:or)?d)(?:\\?["''], *| +)(?!\\?["'']?--)'

  # The same for "token", which in a training log is mostly a tokenizer's, or the unit of a figure.
  - '(?i)token(?<!pad.token|eos.token|bos.token|eod.token|unk.token|sep.token|cls.token|mask.token|stop.token|next.token|per.token)(?:\\?["'']\]? *[:=] *(?=\\?["''])| *= *|(?<=[\w-]token)(?:: *| \.{3,} )|: *(?=[\w.-]{16}))(?!\\?["'']?(?:[<\[{]|[-+]?[\d.,/]+(?:e[-+]?\d+)?[a-z%/]{0,4}(?![\w-])|nan\b|inf\b|[\w.]+\())'
  - '(?i)(?<![\w-])--[\w.-]*token(?<!pad.token|eos.token|bos.token|eod.token|unk.token|sep.token|cls.token|mask.token|stop.token|next.token|per.token)(?:\\?["''], *| +)(?!\\?["'']?(?:--|[<\[]|\d{1,7}(?![\w-])))'

  - '://[^\s/:@"\\]*:(?P<secret>[^\s/"\\]+)@'
  - '[?&](?:[\w-]*Signature|sig)=(?P<secret>[\w%+/=.~-]{16,})'
  - '(?:Bearer|bearer|(?:Authorization|authorization)[\\"'':= ]+(?:Basic|[Tt]oken)) (?P<secret>(?![a-z]+(?![\w.~+/=-]))[\w.~+/=-]+)'
  - 'wandb login (?:--\S+ )*(?P<secret>\w[\w-]{19,})'

  # Hugging Face, GitHub, GitLab, OpenAI and its like, W&B, NVIDIA, AWS, Alibaba, Google, Slack, JWT.
  - '(?<![A-Za-z0-9])(?P<secret>hf_[A-Za-z0-9]{30,}|(?:ghp_|gho_|ghs_|github_pat_|glpat-|wandb_v1_|nvapi-|xoxb-|xoxp-|AIza)[\w-]{20,}|sk-(?=[\w-]*?[A-Za-z0-9]{20})[\w-]+|(?:AKIA|ASIA)[A-Z0-9]{16}\b|LTAI[A-Za-z0-9]{12,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)'

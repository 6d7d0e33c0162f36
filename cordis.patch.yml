# Defaults live in code: a user's `config:` replaces this row's whole object.
- insert:
    - id: wechat-queue
      name: dsh-wechat-queue
    - id: wechat-queue-welink
      name: dsh-wechat-queue/welink

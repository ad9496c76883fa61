# A PostgreSQL that is already there, chosen by the parameter databaseUrl. The stack makes no network for it.
url: ${param:databaseUrl}
secret: ${param:databaseSecretArn}
vpc: ${self:custom.choices.existingNetwork, null}
resources: {}

# The security properties of a default deployment. Azure is mocked; passwords and keys are real.

mock_provider "azurerm" {
  source = "./tests/azure"
}

mock_provider "time" {}

variables {
  location           = "westeurope"
  release_archive    = "tests/fixtures/braid-0-x86_64-unknown-linux-gnu.tar.gz"
  operator_addresses = ["203.0.113.7/32", "198.51.100.0/24"]
}

run "no_database_is_reachable_from_the_internet" {
  assert {
    condition = alltrue(flatten([
      for name in ["mysql", "redis", "mongodb", "neo4j"] : [
        for rule in azurerm_network_security_group.main[name].security_rule :
        contains(concat(azurerm_subnet.main["braid"].address_prefixes, azurerm_subnet.main[name].address_prefixes), rule.source_address_prefix) &&
        rule.destination_port_range == { mysql = "3306", redis = "10000", mongodb = "27017", neo4j = "7687" }[name]
        if rule.access == "Allow"
      ]
    ]))
    error_message = "A database admits more than Braid's subnet on the database's own port."
  }
  assert {
    condition = alltrue([
      for group in azurerm_network_security_group.main : anytrue([
        for rule in group.security_rule :
        [rule.access, rule.direction, rule.protocol, rule.source_address_prefix, rule.destination_address_prefix, rule.destination_port_range] == ["Deny", "Inbound", "*", "*", "*", "*"]
      ])
    ])
    error_message = "A subnet falls through to Azure's default rules."
  }
  assert {
    condition = alltrue([
      for name, subnet in azurerm_subnet.main :
      azurerm_subnet_network_security_group_association.main[name].subnet_id == subnet.id &&
      azurerm_subnet_network_security_group_association.main[name].network_security_group_id == azurerm_network_security_group.main[name].id
    ])
    error_message = "A subnet lacks its own security group."
  }
  assert {
    condition = alltrue([
      for name, nic in azurerm_network_interface.main :
      one(nic.ip_configuration).public_ip_address_id == null &&
      one(nic.ip_configuration).subnet_id == azurerm_subnet.main[split("-", name)[0]].id
    ])
    error_message = "A VM has a public address, or sits in another role's subnet."
  }
  assert {
    condition = (
      azurerm_mysql_flexible_server.main.public_network_access == "Disabled" &&
      azurerm_mysql_flexible_server.main.delegated_subnet_id == azurerm_subnet.main["mysql"].id
    )
    error_message = "MySQL must live only in its subnet."
  }
  assert {
    condition = (
      azurerm_managed_redis.main.public_network_access == "Disabled" &&
      azurerm_private_endpoint.redis.subnet_id == azurerm_subnet.main["redis"].id &&
      azurerm_subnet.main["redis"].private_endpoint_network_policies == "Enabled"
    )
    error_message = "Redis must be reachable only by a private endpoint that obeys its security group."
  }
  assert {
    condition     = alltrue([for disk in azurerm_managed_disk.data : disk.network_access_policy == "DenyAll"])
    error_message = "A data disk can be exported."
  }
}

run "only_https_is_public_and_every_connection_uses_tls" {
  command = plan

  assert {
    condition = (
      azurerm_lb_rule.https.frontend_port == 443 &&
      toset([for rule in azurerm_network_security_group.main["braid"].security_rule : rule.destination_port_range if rule.access == "Allow"]) == toset([tostring(azurerm_lb_rule.https.backend_port)])
    )
    error_message = "The Braid VMs must admit only what the load balancer passes on from port 443."
  }
  assert {
    condition = alltrue([
      for text in ["BRAID_LISTEN='0.0.0.0:${azurerm_lb_rule.https.backend_port}'", "BRAID_TLS_CERT=", "BRAID_TLS_KEY="] :
      strcontains(base64decode(azurerm_linux_virtual_machine.main["braid-0"].custom_data), text)
    ])
    error_message = "Braid must serve TLS on the load balancer's port."
  }
  assert {
    condition = alltrue([
      for pattern in ["MYSQL_URL=.*\\?require_ssl=true$", "NEO4J_URL=bolt\\+s://", "MONGODB_URL=.*&tls=true$", "REDIS_URL=rediss://"] :
      can(regex("(?m)^BRAID_${pattern}", azurerm_key_vault_secret.main["braid-environment"].value))
    ])
    error_message = "Braid would reach a database in the clear."
  }
  assert {
    condition = alltrue([
      azurerm_mysql_flexible_server_configuration.require_tls.value == "ON",
      azurerm_managed_redis.main.default_database[0].client_protocol == "Encrypted",
      strcontains(base64decode(azurerm_linux_virtual_machine.main["mongodb"].custom_data), "mode: requireTLS"),
      strcontains(base64decode(azurerm_linux_virtual_machine.main["neo4j"].custom_data), "server.bolt.tls_level=REQUIRED"),
    ])
    error_message = "A database would accept a connection in the clear."
  }
  assert {
    condition = alltrue([
      for name in ["mongodb", "neo4j"] :
      contains(tls_cert_request.server[name].ip_addresses, azurerm_network_interface.main[name].ip_configuration[0].private_ip_address)
    ])
    error_message = "A database's certificate does not name its address."
  }
}

run "secrets_reach_only_the_machines_that_need_them" {
  command = plan

  assert {
    condition = !anytrue(flatten([
      for vm in azurerm_linux_virtual_machine.main : [
        for secret in concat(values(random_password.main)[*].result, ["of=Azure", "of%3DAzure", "PRIVATE KEY"]) :
        strcontains(base64decode(vm.custom_data), secret)
      ]
    ]))
    error_message = "Cloud-init text holds a secret."
  }
  assert {
    condition = !anytrue([
      for password in random_password.main : strcontains(join(" ", [output.url, output.how_to_import, output.ca_certificate]), password.result)
    ])
    error_message = "A plain output holds a secret."
  }
  assert {
    condition     = alltrue([for password in random_password.main : can(regex("^[A-Za-z0-9]{32,}$", password.result))])
    error_message = "Passwords must be long, and safe inside a URL."
  }
  assert {
    condition = alltrue([
      for name, grant in azurerm_role_assignment.read_secret :
      strcontains(grant.scope, "/secrets/") && grant.role_definition_name == "Key Vault Secrets User" &&
      grant.principal_id == azurerm_user_assigned_identity.main[split("-", name)[0]].principal_id
    ])
    error_message = "A grant must let one role read one secret."
  }
  assert {
    condition = alltrue([
      for name, vm in azurerm_linux_virtual_machine.main :
      one(vm.identity[0].identity_ids) == azurerm_user_assigned_identity.main[split("-", name)[0]].id && vm.disable_password_authentication
    ])
    error_message = "A VM must have only its own role's identity, and no password login."
  }
  assert {
    condition = !anytrue([
      for name, secret in azurerm_key_vault_secret.main :
      strcontains(secret.value, startswith(name, "braid-") ? random_password.main["mongodb-admin"].result : random_password.main["braid"].result)
    ])
    error_message = "Braid must not hold MongoDB's admin password, nor a database Braid's key."
  }
  assert {
    condition     = can(regex("(?m)^BRAID_METRICS_TOKEN=${output.metrics_token}$", azurerm_key_vault_secret.main["braid-environment"].value))
    error_message = "/metrics would be public."
  }
  assert {
    condition = alltrue([
      for firewall in [azurerm_key_vault.main.network_acls[0], azurerm_storage_account.main.network_rules[0]] :
      firewall.default_action == "Deny" && firewall.ip_rules == toset(["203.0.113.7", "198.51.100.0/24"])
    ])
    error_message = "The vault and the storage account must admit only the operator from outside."
  }
  assert {
    condition     = !azurerm_storage_account.main.shared_access_key_enabled && !azurerm_storage_account.main.allow_nested_items_to_be_public
    error_message = "Storage must be readable only by identity."
  }
}

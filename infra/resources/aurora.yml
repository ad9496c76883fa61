# Aurora Serverless v2 in a private network. There is no RDS Proxy, because one would keep the cluster from pausing.
url: !Sub 'postgresql://${Database.Endpoint.Address}:5432/youju?sslmode=require'
secret: !GetAtt Database.MasterUserSecret.SecretArn
vpc:
  subnetIds: [!Ref PrivateSubnetA, !Ref PrivateSubnetB]
  securityGroupIds: [!Ref FunctionSecurityGroup]

resources:
  Resources:
    Database:
      Type: AWS::RDS::DBCluster
      DeletionPolicy: Snapshot
      UpdateReplacePolicy: Snapshot
      Properties:
        Engine: aurora-postgresql
        EngineVersion: ${param:auroraVersion}
        DatabaseName: youju
        MasterUsername: youju
        ManageMasterUserPassword: true
        StorageEncrypted: true
        DeletionProtection: ${self:custom.choices.deletionProtection}
        BackupRetentionPeriod: 7
        DBSubnetGroupName: !Ref DatabaseSubnets
        VpcSecurityGroupIds: [!Ref DatabaseSecurityGroup]
        ServerlessV2ScalingConfiguration:
          MinCapacity: ${param:auroraMinCapacity}
          MaxCapacity: ${param:auroraMaxCapacity}
    DatabaseWriter:
      Type: AWS::RDS::DBInstance
      DeletionPolicy: Delete
      UpdateReplacePolicy: Delete
      Properties:
        Engine: aurora-postgresql
        DBClusterIdentifier: !Ref Database
        DBInstanceClass: db.serverless
        PubliclyAccessible: false
    DatabaseSubnets:
      Type: AWS::RDS::DBSubnetGroup
      Properties:
        DBSubnetGroupDescription: Youju's private subnets
        SubnetIds: [!Ref PrivateSubnetA, !Ref PrivateSubnetB]
    DatabaseSecurityGroup:
      Type: AWS::EC2::SecurityGroup
      Properties:
        GroupDescription: PostgreSQL, from the functions only
        VpcId: !Ref Vpc
        SecurityGroupIngress:
          - {IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !Ref FunctionSecurityGroup}
    FunctionSecurityGroup:
      Type: AWS::EC2::SecurityGroup
      Properties:
        GroupDescription: The functions, which accept no connections
        VpcId: !Ref Vpc

    Vpc:
      Type: AWS::EC2::VPC
      Properties: {CidrBlock: 10.42.0.0/16, EnableDnsSupport: true, EnableDnsHostnames: true}
    PrivateSubnetA:
      Type: AWS::EC2::Subnet
      Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.1.0/24, AvailabilityZone: !Select [0, !GetAZs '']}
    PrivateSubnetB:
      Type: AWS::EC2::Subnet
      Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.2.0/24, AvailabilityZone: !Select [1, !GetAZs '']}
    PrivateRoutes:
      Type: AWS::EC2::RouteTable
      Properties: {VpcId: !Ref Vpc}
    PrivateSubnetARoutes:
      Type: AWS::EC2::SubnetRouteTableAssociation
      Properties: {SubnetId: !Ref PrivateSubnetA, RouteTableId: !Ref PrivateRoutes}
    PrivateSubnetBRoutes:
      Type: AWS::EC2::SubnetRouteTableAssociation
      Properties: {SubnetId: !Ref PrivateSubnetB, RouteTableId: !Ref PrivateRoutes}
    # Free, and it keeps uploaded files out of the NAT gateway's charge per gigabyte.
    S3Endpoint:
      Type: AWS::EC2::VPCEndpoint
      Properties:
        VpcId: !Ref Vpc
        ServiceName: !Sub 'com.amazonaws.${AWS::Region}.s3'
        RouteTableIds: [!Ref PrivateRoutes]

    # One NAT gateway reaches Secrets Manager, SQS, Bedrock and outside models for about the price of the
    # interface endpoints that would reach only the first three.
    NatGateway:
      Type: AWS::EC2::NatGateway
      Properties: {SubnetId: !Ref PublicSubnet, AllocationId: !GetAtt NatAddress.AllocationId}
    NatAddress:
      Type: AWS::EC2::EIP
      DependsOn: InternetAttachment
      Properties: {Domain: vpc}
    NatRoute:
      Type: AWS::EC2::Route
      Properties: {RouteTableId: !Ref PrivateRoutes, DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: !Ref NatGateway}
    PublicSubnet:
      Type: AWS::EC2::Subnet
      Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.0.0/24, AvailabilityZone: !Select [0, !GetAZs '']}
    PublicRoutes:
      Type: AWS::EC2::RouteTable
      Properties: {VpcId: !Ref Vpc}
    PublicSubnetRoutes:
      Type: AWS::EC2::SubnetRouteTableAssociation
      Properties: {SubnetId: !Ref PublicSubnet, RouteTableId: !Ref PublicRoutes}
    InternetGateway:
      Type: AWS::EC2::InternetGateway
    InternetAttachment:
      Type: AWS::EC2::VPCGatewayAttachment
      Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref InternetGateway}
    InternetRoute:
      Type: AWS::EC2::Route
      DependsOn: InternetAttachment
      Properties: {RouteTableId: !Ref PublicRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref InternetGateway}

# Policies to attach to the people who use `pacer --stage`. None can start a pass: the only
# function that they may call is inspect, which can't scale.
Resources:
  ReadOnlyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      # A change to the description would replace the policy, and lose its attachments.
      Description: Look at ${self:custom.stack} with the pacer command
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - &find-the-stack
            Effect: Allow
            Action: cloudformation:DescribeStacks
            Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*
          - &read-the-table
            Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:Scan"]
            Resource: !GetAtt Table.Arn
          - &call-inspect
            Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt InspectLambdaFunction.Arn

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Look at ${self:custom.stack}, change its settings, and pause it
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - *find-the-stack
          - *read-the-table
          - *call-inspect
          # `resume` also ends the holds for an outage and a collapse, which are kept under `cluster`.
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringEquals: { "dynamodb:LeadingKeys": [settings, drains, cluster] }
          - Effect: Allow
            Action: dynamodb:BatchWriteItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringEquals: { "dynamodb:LeadingKeys": ["history#settings"] }

  RestorePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Replace all that the table of ${self:custom.stack} holds with a backup
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - *find-the-stack
          - Effect: Allow
            Action:
              [
                "dynamodb:GetItem",
                "dynamodb:Query",
                "dynamodb:Scan",
                "dynamodb:PutItem",
                "dynamodb:BatchWriteItem",
              ]
            Resource: !GetAtt Table.Arn

Outputs:
  ReadOnlyPolicy: { Description: For people who look, Value: !Ref ReadOnlyPolicy }
  OperatorPolicy:
    { Description: For people who change settings and pause, Value: !Ref OperatorPolicy }
  RestorePolicy: { Description: For people who restore a backup, Value: !Ref RestorePolicy }

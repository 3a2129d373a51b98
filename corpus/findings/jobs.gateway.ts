// A NestJS gateway's method gets the socket and the message.
import { SubscribeMessage, WebSocketGateway } from '@nestjs/websockets';
import { exec } from 'child_process';

@WebSocketGateway()
export class Jobs {
  @SubscribeMessage('run')
  run(client, message) {
    exec('ls ' + message.name); // expect: command-injection
  }
}
